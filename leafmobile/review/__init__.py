"""`data review`: finding the labels that may be wrong, and a local page to mend them."""
