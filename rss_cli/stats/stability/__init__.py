"""Half samples, and what their votes say about false selections."""
