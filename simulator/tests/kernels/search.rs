use crate::*;
use simulator::{Contract, Discoveries, Exclusion, Search};

fn search_with(program: &Program, admit: &dyn Fn(&Input) -> Result<Input, Exclusion>) -> Discoveries {
    let (block, grid) = ([None, Some(1), Some(1)], [Some(1); 3]);
    let contract = Contract { block, grid, max_threads_per_block: 128, fixed: Default::default(), admit };
    Simulator::new(program, &program.kernels[0]).unwrap().search(&contract, &Search::default())
}

fn search(body: &str) -> Discoveries {
    search_with(&program(&kernel(body)), &|input| Ok(input.clone()))
}

#[test]
fn shapes_arguments_and_contents_are_searched() {
    assert!(search("a[t % 40] = t;").examples[0].input.block[0] > 40);
    assert_eq!(search("a[t * (n - 3)] = t;").examples[0].input.scalars["n"], 3);
    assert_eq!(search("if (b[t] == 77) a[0] = t;").examples.len(), 1);
    let safe = search("if (b[t] == 77) a[t] = n;");
    assert!(safe.examples.is_empty() && safe.runs > 100);
}

#[test]
fn preconditions_are_met_and_never_broken() {
    let found = search("__requires(n == blockDim.x * 1000 + 7); __requires(blockDim.x % 8 == 0); a[0] = t;");
    let input = &found.examples[0].input;
    assert_eq!((input.scalars["n"], input.block[0] % 8), (u64::from(input.block[0]) * 1000 + 7, 0));
    assert!(search("__requires(n > 0 && n < 999); a[t * n] = t;").examples.is_empty());
    let nonzero = |input: &Input| if input.scalars["n"] != 3 { Ok(input.clone()) } else { Err(Exclusion::default()) };
    assert!(search_with(&program(&kernel("a[(long)t * (n - 3)] = t;")), &nonzero).examples.is_empty());
}

#[test]
fn a_search_is_repeatable() {
    let [first, second] = [(); 2].map(|()| search("a[b[t] * n] = t;"));
    assert_eq!((first.steps, &first.examples[0].input), (second.steps, &second.examples[0].input));
}

#[test]
fn a_barrier_that_no_run_needs_is_told_from_one_that_is_needed() {
    let found = search("s[t] = t;\n sync;\n int v = s[t ^ 1]; a[t] = v;\n sync;\n a[t] += s[t];");
    assert_eq!(found.barriers.values().copied().collect::<Vec<_>>(), [true, false]);
}

#[test]
fn shrinking_keeps_only_the_cells_that_matter() {
    let program = program(&kernel("int unused = b[t + 500]; if (b[200] < 0) a[b[t]] = t;"));
    let found = search_with(&program, &|input| Ok(input.clone()));
    let simulator = Simulator::new(&program, &program.kernels[0]).unwrap();
    let shrunk = simulator.shrink(&found.examples[0], 1_000_000);
    let mut wanted = shrunk.example.defect.threads().map(|id| id.thread[0]);
    wanted.sort();
    let names: Vec<_> = shrunk.cells.iter().map(|(name, _)| name.clone()).collect();
    assert_eq!(names, [wanted[0], wanted[1], 200].map(|index| format!("b[{index}]")));
    assert!(simulator.run(&shrunk.example.input, &shrunk.example.options).shows(shrunk.example.defect.goal()));
}

#[test]
fn an_array_is_repaired_to_meet_a_precondition() {
    let found = search("__requires(b[t] == 12345 * 3); if (a[t] == a[t + 1]) s[0] = t;");
    assert!(found.examples[0].defect.doubt().is_none());
}
