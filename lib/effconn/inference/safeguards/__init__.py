"""What `infer` adds to the paper's search, so that ordinary recordings do not fool it.

- `prepare` tames wild values and adds a noise floor, after `clock` has removed what time alone explains.
- `background` chooses how much of its own past each node is conditioned on.
- `confirm` retests the links that pass, assuming less, and discounts them by the factors of `inflation`.
- `diagnose` writes notes on what no default can cure.

The first three return what they did, as a mapping from the safeguard's name to the nodes it acted on.
"""
