"""What models are made of: the plugin interfaces, and the parts that plugins share."""
