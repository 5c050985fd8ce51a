"""Tables of cells and the reading of CSV, which sheets and stored traces share."""
