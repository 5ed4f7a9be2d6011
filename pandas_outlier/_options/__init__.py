"""The keywords of a call, frozen and checked. The accessor builds them, once."""
