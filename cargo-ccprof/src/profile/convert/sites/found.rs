//! Names the sites that `--values` found.

use super::Code;
use crate::profile::convert::demangled::last_segment;
use crate::profile::{Line, SiteKind};

impl Code<'_> {
    /// The name and the innermost line in the user's code, if any. Copies that the optimiser made of
    /// one operation get one name, and two operations on one line do not.
    pub(super) fn found_site(&mut self, after_call: u64, kind: SiteKind) -> Option<(String, Line)> {
        let address = after_call.wrapping_sub(1);
        let module = (self.modules.iter()).find(|module| module.addresses.contains(&address))?;
        let binary = self.symbols.binary(module)?;
        let address = address.wrapping_sub(module.bias);
        let inlined = binary.lines_and_columns(address);
        let own = binary.innermost_own(address, self.paths)?;
        let (mut line, column) = inlined.get(own)?.clone();
        line.line = line.line.filter(|&number| number > 0);

        let mut file = line.file.clone()?;
        self.paths.shorten(&mut file);
        let place = match (line.line, column) {
            (Some(number), Some(column)) => format!("at {file}:{number}:{column}"),
            (Some(number), None) => format!("at {file}:{number}"),
            (None, _) => format!("in {}", line.function),
        };
        let name = match (kind, inlined[..own].first()) {
            (SiteKind::Icall, _) => format!("call {place}"),
            (SiteKind::Value, _) => format!("division {place}"),
            (SiteKind::Stride, None) => format!("load {place}"),
            // One expression may load a vector's pointer, its length and an item.
            (SiteKind::Stride, Some((inner, _))) => {
                let function = last_segment(&inner.function);
                format!("load {place} by {function}")
            }
        };
        Some((name, line))
    }
}
