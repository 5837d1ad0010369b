"""From bytes to text or to rows. What they mean as a corpus is for `layouts`."""
