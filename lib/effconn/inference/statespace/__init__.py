"""A sparse state-space model of the nodes, their sensors and any hidden drivers."""
