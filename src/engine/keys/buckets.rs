//! Items grouped under small numbers, in two flat arrays.

#[derive(Clone, Debug, Default)]
pub struct Buckets<T> {
    ends: Vec<u32>,
    items: Vec<T>,
}

impl<T: Clone + Default> Buckets<T> {
    /// Groups `items` by their numbers, which are below `count`. A group keeps its items' order.
    pub fn new(count: usize, items: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut ends = vec![0; count];
        for (group, _) in items.clone() {
            ends[group as usize] += 1;
        }
        // Each group's end starts at its start, and advances as the group fills.
        let mut total = 0;
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        let mut grouped = vec![T::default(); total as usize];
        for (group, item) in items {
            grouped[ends[group as usize] as usize] = item;
            ends[group as usize] += 1;
        }
        Self { ends, items: grouped }
    }
}

impl<T> Buckets<T> {
    /// Where a group's items are in [`Self::items`].
    #[inline]
    pub fn range(&self, group: u32) -> std::ops::Range<usize> {
        let end_of = |group: u32| self.ends.get(group as usize).map_or(self.items.len(), |end| *end as usize);
        group.checked_sub(1).map_or(0, end_of)..end_of(group)
    }

    #[inline]
    pub fn get(&self, group: u32) -> &[T] {
        &self.items[self.range(group)]
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }
}
