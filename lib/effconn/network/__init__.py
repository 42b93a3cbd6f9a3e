"""The result of every method, and its saved format."""

from effconn.network.result import Network, load

__all__ = ["Network", "load"]
