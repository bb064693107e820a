"""The stations along the belt. Each carries out the controller's commands with one device."""
