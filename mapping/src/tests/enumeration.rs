//! A search that tries every cover, placement, tree, tag and flag.

use loom_model::problem::{Hop, NetId, TaskId};
use loom_model::{Id, Problem, Solution};

pub(super) fn is_solvable(problem: &Problem) -> bool {
    any_solution(problem, &mut |_| true)
}

/// The least that any solution costs.
pub(super) fn least<Cost: Ord>(problem: &Problem, cost: impl Fn(&Solution) -> Cost) -> Option<Cost> {
    let mut least = None;
    any_solution(problem, &mut |solution| {
        least = least.take().into_iter().chain([cost(solution)]).min();
        false
    });
    least
}

type Visit<'a> = &'a mut dyn FnMut(&Solution) -> bool;

fn subsets<I: Id>(count: usize) -> impl Iterator<Item = Vec<I>> {
    (0..1_u32 << count).map(move |chosen| (0..count).filter(|it| chosen >> it & 1 == 1).map(I::new).collect())
}

fn any_solution(problem: &Problem, visit: Visit) -> bool {
    let plain = Problem { rules: Default::default(), ..problem.clone() };
    let mut with_any_flags = |solution: &Solution| {
        subsets(problem.flags.len()).any(|flags| {
            let solution = Solution { flags: flags.into_iter().collect(), ..solution.clone() };
            problem.musts().all(|must| problem.holds(must, &solution)) && visit(&solution)
        })
    };
    subsets(problem.fusions.len())
        .any(|cover| place(&plain, &mut Solution { cover, ..Solution::empty(problem) }, 0, &mut with_any_flags))
}

fn place(problem: &Problem, solution: &mut Solution, task: usize, visit: Visit) -> bool {
    if task < problem.tasks.len() {
        return problem.sites_in_any_cover(TaskId::new(task)).into_iter().any(|site| {
            solution.placement[TaskId::new(task)] = Some(site);
            place(problem, solution, task + 1, visit)
        });
    }
    let unwired = Problem { nets: Default::default(), ..problem.clone() };
    unwired.violations(&Solution { routes: Default::default(), ..solution.clone() }).is_empty() && {
        let trees = Vec::from_iter(problem.nets.ids().map(|net| trees(problem, solution, net)));
        route(problem, solution, &trees, 0, visit)
    }
}

/// Every way to give each junction one way in or none, with every tag, that is legal for the net alone.
fn trees(problem: &Problem, solution: &Solution, net: NetId) -> Vec<Vec<Hop>> {
    let mut routes = vec![Vec::new()];
    for ways_in in problem.resources_by(|resource| resource.to).iter() {
        let hops = ways_in.iter().flat_map(|&resource| {
            let tags = problem.resources[resource].tags.map_or(vec![None], |tags| (0..tags.count).map(Some).collect());
            tags.into_iter().map(move |tag| Hop { resource, tag })
        });
        routes
            .extend(Vec::from_iter(hops.flat_map(|hop| routes.iter().map(move |route| [&route[..], &[hop]].concat()))));
    }
    let mut alone = (problem.clone(), Solution { routes: problem.nets.filled(Vec::new()), ..solution.clone() });
    problem.nets.ids().filter(|&other| other != net).for_each(|other| alone.0.nets[other].sinks.clear());
    routes.retain(|route| {
        alone.1.routes[net].clone_from(route);
        alone.0.violations(&alone.1).is_empty()
    });
    routes
}

fn route(problem: &Problem, solution: &mut Solution, trees: &[Vec<Vec<Hop>>], net: usize, visit: Visit) -> bool {
    let Some(choices) = trees.get(net) else { return problem.violations(solution).is_empty() && visit(solution) };
    choices.iter().any(|tree| {
        solution.routes[NetId::new(net)].clone_from(tree);
        route(problem, solution, trees, net + 1, visit)
    })
}
