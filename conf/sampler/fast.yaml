# Searches during burn-in, then samples. It changes no plugin's defaults.
