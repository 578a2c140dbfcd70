//! Reads the rules in `rules/`, and expands them into the text of a kernel.
//!
//! A rule is a line `name:` and its alternatives. Each starts with an optional weight, a mark, the tags that it needs
//! (joined by `&`) and a space, and goes on over the indented lines below. The marks:
//!
//! | mark | meaning |
//! |---|---|
//! | `\|` | safe |
//! | `+` | safe and recursive, so taken only while the kernel is small |
//! | `?` | a slip, which may be a defect; a kernel has few |
//!
//! In an alternative:
//!
//! | text | stands for |
//! |---|---|
//! | `@rule` | an alternative of the rule; `@rule+tag-other` sets and clears tags for it |
//! | `$rule` | the same alternative throughout a `+scope` |
//! | `{{a \ b \ ?c}}` | one of these, where `c` is a slip |
//! | `i#` | a new loop counter, which `+count` makes available to `@counter` |
//! | `@fresh` | an index that no line nearby has |

use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

const RULE_FILES: [&str; 6] = [
    include_str!("rules/kernel.txt"),
    include_str!("rules/statements.txt"),
    include_str!("rules/numbers.txt"),
    include_str!("rules/idioms.txt"),
    include_str!("rules/programs.txt"),
    include_str!("rules/libraries.txt"),
];

/// How many recursive alternatives a kernel may take.
const GROWTH: u32 = 5;
/// How many indices `@fresh` gives out.
const FRESH: usize = 48;
/// How many slips a kernel may get. Many are harmless, and this makes about half of the kernels defective.
const SLIPS: [usize; 8] = [0, 1, 1, 1, 2, 2, 3, 3];

static RULES: LazyLock<BTreeMap<&str, Vec<Alternative>>> = LazyLock::new(read_rules);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Safe,
    Recursive,
    Slip,
}

struct Alternative {
    weight: u32,
    mark: Mark,
    needs: Vec<&'static str>,
    text: String,
}

fn read_rules() -> BTreeMap<&'static str, Vec<Alternative>> {
    let mut rules: BTreeMap<_, Vec<Alternative>> = BTreeMap::new();
    let mut name = "";
    for line in RULE_FILES.iter().flat_map(|file| file.lines()) {
        if line.is_empty() || line.starts_with("//") {
            continue;
        }
        match line.split_once(' ') {
            None => name = line.strip_suffix(':').expect("a rule's name ends in a colon"),
            Some(("", more)) => {
                let last = rules.get_mut(name).and_then(|rule| rule.last_mut()).expect("an alternative to go on with");
                last.text = format!("{}\n{}", last.text, more.trim_start());
            }
            Some((head, text)) => rules.entry(name).or_default().push(Alternative::new(head, text)),
        }
    }
    rules
}

impl Alternative {
    fn new(head: &'static str, text: &str) -> Alternative {
        let (weight, rest) = head.split_at(head.find(['|', '+', '?']).expect("an alternative has a mark"));
        let mark = match &rest[..1] {
            "|" => Mark::Safe,
            "+" => Mark::Recursive,
            _ => Mark::Slip,
        };
        let needs = rest[1..].split_terminator('&').collect();
        Alternative { weight: weight.parse().unwrap_or(1), mark, needs, text: text.to_owned() }
    }
}

/// The kernel of a seed. `tags` describe its launch, and `requires` is a line for its start.
pub(super) fn kernel(seed: u64, name: &str, tags: &[&'static str], requires: &str) -> String {
    let expand = |slip_at| {
        let mut writer = Writer {
            random: Pcg64::seed_from_u64(seed),
            fixed: BTreeMap::from([("name", name), ("requires", requires)]),
            place: Place { tags: tags.iter().copied().chain(["varying"]).collect(), counters: 0 },
            scope: Scope::default(),
            growth: GROWTH,
            chances: 0,
            slip_at,
            out: String::new(),
        };
        writer.write("@kernel");
        writer
    };
    // A second expansion repeats the first up to a slip, so every chance to slip is as likely as any other.
    let Writer { mut random, chances, .. } = expand(Vec::new());
    let slips = SLIPS[random.random_range(0..SLIPS.len())];
    expand((0..chances).choose_multiple(&mut random, slips)).out
}

#[derive(Clone)]
struct Place {
    tags: BTreeSet<&'static str>,
    counters: u32,
}

struct Scope {
    /// `$A` and `$B` are the first two.
    arrays: [&'static str; 3],
    chosen: BTreeMap<&'static str, &'static str>,
}

impl Default for Scope {
    fn default() -> Scope {
        Scope { arrays: ["s", "r", "g"], chosen: BTreeMap::new() }
    }
}

struct Writer<'a> {
    random: Pcg64,
    fixed: BTreeMap<&'a str, &'a str>,
    place: Place,
    scope: Scope,
    growth: u32,
    /// Choices so far that offered a slip.
    chances: u32,
    slip_at: Vec<u32>,
    out: String,
}

/// Splits off the word that the text starts with.
fn word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphabetic() && c != '_').unwrap_or(text.len()))
}

impl Writer<'_> {
    fn write(&mut self, mut text: &'static str) {
        while let Some(first) = text.chars().next() {
            let rest = &text[first.len_utf8()..];
            text = match first {
                '@' => self.write_rule(rest),
                '$' => self.write_chosen(rest),
                '{' if rest.starts_with('{') => self.write_inline(&rest[1..]),
                '#' => {
                    self.out += &self.place.counters.to_string();
                    rest
                }
                _ => {
                    self.out.push(first);
                    rest
                }
            };
        }
    }

    /// This and the next two return the text after what they have read.
    fn write_inline(&mut self, text: &'static str) -> &'static str {
        let (inside, rest) = text.split_once("}}").expect("a choice is closed");
        let (slips, safe): (Vec<_>, Vec<_>) = inside.split(" \\ ").partition(|choice| choice.starts_with('?'));
        let choices = if !slips.is_empty() && self.slips() { slips } else { safe };
        let choice = choices.choose(&mut self.random).expect("a safe choice");
        self.write(choice.trim_start_matches('?'));
        rest
    }

    fn write_chosen(&mut self, text: &'static str) -> &'static str {
        let (name, rest) = word(text);
        let chosen = match name {
            "A" => self.scope.arrays[0],
            "B" => self.scope.arrays[1],
            _ => self.scope.chosen.get(name).copied().unwrap_or_else(|| self.choose(name)),
        };
        self.scope.chosen.insert(name, chosen);
        self.write(chosen);
        rest
    }

    fn write_rule(&mut self, text: &'static str) -> &'static str {
        let (name, mut rest) = word(text);
        let (outer, mut outer_scope) = (self.place.clone(), None);
        while let Some(after) = rest.strip_prefix(['+', '-']).filter(|after| !word(after).0.is_empty()) {
            let (tag, after) = word(after);
            if rest.starts_with('-') {
                self.place.tags.remove(tag);
            } else if tag == "scope" {
                outer_scope = Some(std::mem::take(&mut self.scope));
                self.scope.arrays.shuffle(&mut self.random);
            } else {
                self.place.counters += u32::from(tag == "count");
                self.place.tags.insert(tag);
            }
            rest = after;
        }
        if let Some(fixed) = self.fixed.get(name) {
            self.out += fixed;
        } else if name == "fresh" {
            self.out += &(self.out.lines().count() % FRESH).to_string();
        } else if name == "counter" {
            let innermost = self.place.counters - 1;
            let counter =
                if self.random.random_bool(0.6) { innermost } else { self.random.random_range(0..=innermost) };
            self.out += &format!("i{counter}");
        } else {
            let alternative = self.choose(name);
            self.write(alternative);
        }
        self.place = outer;
        if let Some(scope) = outer_scope {
            self.scope = scope;
        }
        rest
    }

    fn choose(&mut self, name: &str) -> &'static str {
        let rule = RULES.get(name).unwrap_or_else(|| panic!("no rule `{name}`"));
        let (slips, safe): (Vec<&Alternative>, Vec<_>) = rule
            .iter()
            .filter(|alternative| alternative.needs.iter().all(|tag| self.place.tags.contains(tag)))
            .filter(|alternative| alternative.mark != Mark::Recursive || self.growth > 0)
            .partition(|alternative| alternative.mark == Mark::Slip);
        let choices = if !slips.is_empty() && self.slips() { slips } else { safe };
        let chosen = *choices.choose_weighted(&mut self.random, |choice| choice.weight).expect("a safe alternative");
        self.growth -= u32::from(chosen.mark == Mark::Recursive);
        &chosen.text
    }

    fn slips(&mut self) -> bool {
        self.chances += 1;
        self.slip_at.contains(&(self.chances - 1))
    }
}
