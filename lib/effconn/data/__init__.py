"""Recordings, their timestamps, and their lagged columns."""
