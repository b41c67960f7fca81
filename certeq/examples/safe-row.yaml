# The safe row reveals nothing, so a pessimist never learns.
#
# Row 0 pays half the time, whatever is true. Row 1 is worse than that under t0, and better under t1.
# Under t1 the maximum-likelihood player starts from t0, plays safe for ever, and loses 1/6 a stage.
# Under t0 every good learner must keep trying row 1, and loses at least in proportion to log n.
name: Safe row
parameters:
  - name: t0
    bernoulli: [[1/2, 1/2], [1/3, 1/4]]
  - name: t1
    bernoulli: [[1/2, 1/2], [2/3, 3/4]]
