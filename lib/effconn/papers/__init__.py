"""The methods as published, and the study of nodes and pairs that every method starts from."""
