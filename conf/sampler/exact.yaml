# A valid Markov chain. It changes no plugin's defaults.
