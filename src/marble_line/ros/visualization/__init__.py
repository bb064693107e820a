"""What rviz and rqt show: markers, pictures, TF frames and the rqt layout."""
