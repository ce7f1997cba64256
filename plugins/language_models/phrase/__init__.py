"""The phrase model: an adaptor grammar with a cache of phrases above caches of words."""
