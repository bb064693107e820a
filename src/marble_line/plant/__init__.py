"""What the factory's other systems see: the event feed, SCADA, metrics, systemd and backups."""
