"""RCNN-RFCN (Poornima et al. 2023): classical proposals, a network that votes on them, and SVMs."""
