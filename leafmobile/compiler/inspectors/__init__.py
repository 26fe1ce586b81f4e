"""Reading what anyone's file computes, without a card: a module for each format, as `contents.Inspector`."""
