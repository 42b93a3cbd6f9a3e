"""The methods for real recordings: `infer`, `odp` and `posterior`."""
