"""What people ask of the line: commands, jobs, moving slabs, and handling and shipping pallets."""
