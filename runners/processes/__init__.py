"""Starting and stopping programs, and taking turns on a device."""
