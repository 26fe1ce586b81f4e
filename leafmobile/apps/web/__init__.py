"""The offline web app: `web_demo/` with a model, as a folder for any static host."""
