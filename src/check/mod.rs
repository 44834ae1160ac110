//! Finding the fault in the user's own mapper and reducer.
