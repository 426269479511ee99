//! Value tables over an interval. Each count keeps true bounds, which widen by the earlier error.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::lessen;
use crate::profile::Site;

pub fn subtract(later: &mut Vec<Site>, earlier: &[Site]) {
    let by_key: HashMap<_, _> = (earlier.iter())
        .map(|site| ((site.name.as_str(), site.kind.name()), site))
        .collect();
    for site in later.iter_mut() {
        if let Some(&before) = by_key.get(&(site.name.as_str(), site.kind.name())) {
            subtract_site(site, before);
        }
    }
    later.retain(|site| site.executions > 0);
}

fn subtract_site(site: &mut Site, earlier: &Site) {
    lessen(&mut site.executions, earlier.executions);
    lessen(&mut site.unobserved, earlier.unobserved);
    site.repeats = (site.repeats.saturating_sub(earlier.repeats)).min(site.executions);
    site.unlisted = site.unlisted.min(site.executions);

    let bounds: HashMap<_, _> = (earlier.top.iter())
        .map(|value| (&value.value, (value.least(), value.count)))
        .collect();
    for value in &mut site.top {
        let unlisted = (0, earlier.unlisted);
        let (least_before, most_before) = *bounds.get(&value.value).unwrap_or(&unlisted);
        let least = value.least().saturating_sub(most_before);
        value.count = (value.count.saturating_sub(least_before)).min(site.executions);
        value.error = value.count.saturating_sub(least);
    }
    site.top.retain(|value| value.count > 0);
    (site.top).sort_by_cached_key(|value| (Reverse(value.count), value.value.clone()));
}
