"""What every other folder uses: errors, files, image files, YAML schemas, tables and plugins."""
