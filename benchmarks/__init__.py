"""The measurements behind the documented figures. Run them from the checkout."""
