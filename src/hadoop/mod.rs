//! The Streaming stages, and job submission.
