//! One side restructures a page that is full of repeats. The other edits beside a marked line.

use fastrand::Rng;

use super::*;

const MARK: &str = "the marked line";
const HEADINGS: [&str; 7] =
    ["## Fixed", "## Fixed", "## Meeting", "### Notes", "## Step %", "## Step %", "# Part %"];

type Block = Vec<String>;

#[derive(Clone)]
struct Section {
    /// A `%` stands for the number of its place.
    heading: String,
    blocks: Vec<Block>,
}

#[derive(Clone)]
struct Outline(Vec<Section>);

fn block(random: &mut Rng) -> Block {
    let own = format!("w{} is a word that this one line has to itself", random.u32(..));
    let lines: &[&str] = match random.u8(..7) {
        0 => &["TBD"],
        1 => &["Status: open", "Owner: ann"],
        2 => &["- none", "- see above"],
        3 => &["| key | value |", "|---|---|", "| a | 1 |"],
        4 => &["```yaml", "## not a heading", "- run", "```"],
        5 => &["Status: open", &own],
        _ => &[&own],
    };
    lines.iter().map(|&line| line.to_owned()).collect()
}

fn section(random: &mut Rng) -> Section {
    let heading = match random.choice(HEADINGS).filter(|_| random.u8(..4) > 0) {
        Some(common) => common.to_owned(),
        None => format!("## h{}", random.u32(..)),
    };
    Section { heading, blocks: (0..random.usize(1..4)).map(|_| block(random)).collect() }
}

impl Outline {
    /// The mark is written like the line above it, so that it is an item, a row or code.
    fn new(random: &mut Rng) -> Self {
        let mut sections: Vec<_> = (0..random.usize(2..7)).map(|_| section(random)).collect();
        let section = random.choice(&mut sections).unwrap();
        let block = random.choice(&mut section.blocks).unwrap();
        let (at, line) = match block[0].chars().next() {
            Some('|') => (3, format!("| {MARK} | 2 |")),
            Some('`') => (3, format!("- {MARK}")),
            Some('-') => (random.usize(..=block.len()), format!("- {MARK}")),
            _ => (random.usize(..=block.len()), MARK.to_owned()),
        };
        block.insert(at, line);
        Self(sections)
    }

    fn restructure(&mut self, random: &mut Rng) {
        let sections = &mut self.0;
        let (at, to) = (random.usize(..sections.len()), random.usize(..sections.len()));
        let length = sections[at].blocks.len();
        match random.u8(..8) {
            0 => sections.insert(at, section(random)),
            1 => {
                let mut copy = sections[at].clone();
                copy.blocks.retain(|block| !block.concat().contains(MARK));
                sections.insert(to, copy);
            }
            2 if sections.len() > 1 => _ = sections.remove(at),
            3 => sections.swap(at, to),
            4 => sections[at].heading = section(random).heading,
            5 if length > 0 => {
                let blocks = sections[at].blocks.split_off(random.usize(..length));
                sections.insert(at + 1, Section { blocks, ..section(random) });
            }
            6 if at > 0 => {
                let joined = sections.remove(at);
                sections[at - 1].blocks.extend(joined.blocks);
            }
            _ if length > 0 => {
                let block = sections[at].blocks.remove(random.usize(..length));
                let place = random.usize(..=sections[to].blocks.len());
                sections[to].blocks.insert(place, block);
            }
            _ => {}
        }
    }

    /// `None` if the mark is gone.
    fn edited(&self, how: u8) -> Option<Self> {
        let mut outline = self.clone();
        let mut blocks = outline.0.iter_mut().flat_map(|section| &mut section.blocks);
        let (at, block) = blocks
            .find_map(|block| Some((block.iter().position(|line| line.contains(MARK))?, block)))?;
        let new = block[at].replace(MARK, "the edit");
        let neighbour = if at == 0 { 1 } else { at - 1 };
        match how {
            0 => block.insert(at, new),
            1 => block.insert(at + 1, new),
            2 if neighbour < block.len() => block[neighbour] = new,
            _ => block[at] = new,
        }
        Some(outline)
    }

    fn text(&self) -> String {
        let sections = self.0.iter().zip(1..).map(|(Section { heading, blocks }, number)| {
            let heading = heading.replace('%', &number.to_string());
            let body: Vec<_> = blocks.iter().map(|block| block.join("\n") + "\n").collect();
            format!("{heading}\n{}", body.join("\n"))
        });
        sections.collect::<Vec<_>>().join("\n")
    }
}

#[test]
fn an_edit_ends_up_beside_its_mark_or_clashes() {
    let (cases, mut clean) = (std::env::var("CTX_MERGES").map_or(2000, |n| n.parse().unwrap()), 0);
    for seed in 0..cases {
        let mut random = Rng::with_seed(seed);
        let (base, how) = (Outline::new(&mut random), random.u8(..4));
        let mut other = base.clone();
        (0..random.usize(1..4)).for_each(|_| other.restructure(&mut random));
        let expected = other.edited(how).map(|outline| outline.text());
        let [edited, base, other] =
            [base.edited(how).unwrap(), base, other].map(|outline| outline.text());
        for (theirs, mine) in [(&other, &edited), (&edited, &other)] {
            let Ok(result) = merge(&base, theirs, mine) else { continue };
            assert!(
                Some(&result) == expected.as_ref(),
                "seed {seed}\n{edited}\n=== and\n{other}\n=== gave\n{result}"
            );
            clean += 1;
        }
    }
    // A merge that always clashed would pass the test above.
    assert!(clean > cases, "{clean} of {}", cases * 2);
}
