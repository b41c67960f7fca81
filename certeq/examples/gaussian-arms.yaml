# A bandit with Gaussian rewards, as Lai and Robbins pose it.
#
# There is no opponent, so there is one column. Under `usual` the first arm is best. Each rival raises one other arm.
# Under `usual` every good learner then loses at least 0.5·2/1² + 1·2/1.5² = 17/9 per log n.
# Under a rival, the maximum-likelihood player never leaves the first arm.
name: Gaussian arms
rows: [first, second, third]
sd: 1
parameters:
  - name: usual
    gaussian: [[1], [0.5], [0]]
  - name: second-best
    gaussian: [[1], [1.5], [0]]
  - name: third-best
    gaussian: [[1], [0.5], [1.5]]
