//! SQL over both sides and their join. The only module that names polars.
