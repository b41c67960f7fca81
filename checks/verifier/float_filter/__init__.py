"""The float filter: it clears the places where an inequality holds with room to spare, and bounds long sums from above.

It only spares work. What it does not clear is checked exactly, and a claim that its sums do not reach is compared with
the exact sums. No other part of the verifier computes in floats.

The checks call `places.py` and `sums.py`. Those rest on the enclosures of `stages.py`, which takes the losses from
`losses.py`, and the information from `law_pairs.py` or `products.py` where they apply, or else from `terms.py`.
Each of these four states its error, with u = 2^-53. Each stated error is twice what is needed, which covers the few
roundings that follow. A NaN clears nothing.
"""
