//! Functions to use with [`Column::over`](super::Column::over).

functions! {
    /// The share of rows that sort at or before this one.
    cume_dist();
    /// The rank, with no gaps after ties.
    dense_rank();
    /// The value `offset` rows earlier, or null.
    lag(values, offset: value);
    /// The value `offset` rows later, or null.
    lead(values, offset: value);
    /// The value in that row of the frame, counting from 1.
    nth_value(values, position: value);
    /// Which of this many equal buckets the row is in, counting from 1.
    ntile(buckets: value);
    /// The rank, scaled from 0 to 1.
    percent_rank();
    /// The rank, with gaps after ties.
    rank();
    /// The row's position, counting from 1.
    row_number();
}
