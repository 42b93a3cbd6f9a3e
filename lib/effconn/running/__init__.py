"""Sharing targets out to threads or a cluster, and resuming from a cache."""
