"""What every model builds on: its interface and file, labels, threads and the cluster."""
