# Elsner et al. 2016, sections 3.1 and 3.2. A user's own values come first.
emissions:
  gaussian:
    categories: 12
    weight: 0.3
    prior_mean: [500, 1500]
    prior_scale: 500
    prior_degrees: 2.001
