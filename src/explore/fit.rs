//! Fitting hardware to the kernels of some files.

use std::path::PathBuf;

use loom_dse::{Family, Fit, Fitted, Miss};
use loom_fabric::Template;
use loom_fabric::cost::Costs;

use super::tools::{Frontend, Jobs};
use crate::inputs::Input;
use crate::job::verified_as_stored;
use crate::tune::tuned;
use crate::{Certificate, ConstraintSet, Dataflow, Error, Fabric, Failure, Mapped, Observer, Options, Outcome};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FitOptions {
    /// The greatest initiation interval of each kernel's hottest loops.
    pub ii: Option<f64>,
    /// A cost table, in place of the built-in one.
    pub costs: Option<PathBuf>,
    /// Refuses a program with a kernel that would stay on the host.
    pub require_mapped: bool,
}

/// Why no hardware was found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unfit {
    pub failure: Failure,
    /// If it is infeasible: about the greatest fabric that was tried.
    pub certificate: Option<Box<Certificate>>,
}

/// The least hardware that every kernel of `inputs` maps on, each of which is a program or a graph. If `family` is a template or a
/// preset, that is cut out of one of its members. If it is a file, it is that fabric with additions.
pub fn fit(
    inputs: &[PathBuf],
    family: &str,
    options: &Options,
    how: &FitOptions,
    observer: &dyn Observer,
) -> Result<Fitted, Unfit> {
    let family = match Template::of(family) {
        Some(template) if template.is_of_tile_arrays() => {
            return Err(Error::unsupported("there is no fit for tile arrays")
                .help("`loom sweep` compares them")
                .into());
        }
        Some(template) if !template.has_clock() => template.check().map(|()| Family::Template(template))?,
        Some(template) => return Err(Fabric::lacks_with_a_clock(&template.to_string(), "fit").into()),
        None if crate::read_faults(family)?.is_empty() => {
            let fabric = crate::artifacts::read_fabric(family)?;
            fabric.check_is_elastic("fit").map(|()| Family::Given(fabric))?
        }
        None => {
            return Err(
                Error::unsupported(format!("{family} has disabled resources, which a fabric cannot hold")).into()
            );
        }
    };
    let costs = &how.costs.as_deref().map_or_else(|| Ok(Costs::built_in().clone()), Costs::read)?;
    let kernels = &kernels(inputs, options, how, observer)?;
    let on_progress = &|progress| observer.progress(progress);
    let fit = Fit { kernels, costs, settings: &options.search, mapper: &Jobs, on_progress };
    let fitted = fit.run(&family).map_err(|(kernel, fabric, miss)| {
        let (mapped, certificate) = match miss {
            Miss::Refused(error) => return error.into(),
            Miss::Incomplete(why) => (Mapped::Incomplete { why, best: None, partial: None }, None),
            Miss::Infeasible { certificate, reason } => {
                (Mapped::Infeasible { certificate: *certificate.clone(), reason }, Some(certificate))
            }
        };
        let named = Fabric { name: fabric, ..Default::default() };
        let failure = mapped.mapping(&kernels[kernel].0, &named).expect_err("it is no mapping");
        Unfit { failure, certificate }
    })?;
    for mapping in &fitted.mappings {
        verified_as_stored(mapping).map_err(|fault| Unfit {
            failure: Failure::new(
                Outcome::Failed,
                format!("the mapping of `{}` fails its check: {fault}", mapping.graph.name),
            ),
            certificate: None,
        })?;
    }
    Ok(fitted)
}

fn kernels(
    files: &[PathBuf],
    options: &Options,
    how: &FitOptions,
    observer: &dyn Observer,
) -> Result<Vec<(Dataflow, ConstraintSet)>, Error> {
    let (frontend, mut graphs) =
        (Frontend { options, require_mapped: how.require_mapped, observer, memos: Default::default() }, Vec::new());
    // A clause may be for a kernel of another file.
    let unconstrained = &Options { constraints: ConstraintSet::default(), ..options.clone() };
    for file in files.chunks(1) {
        match Input::read(file, unconstrained, observer)? {
            Input::Graph(graph) => graphs.push(*graph),
            mut input => {
                graphs.extend(frontend.accelerated(&mut input, file)?.iter().map(|it| tuned(it, options, observer)))
            }
        }
    }
    for graph in graphs.iter().filter(|graph| !graph.is_bare() && !graph.is_sealed()) {
        let cause = format!("`{}` is not as the compiler left it, and may need deeper queues than it gets", graph.name);
        observer.warning(&Error::invalid(cause));
    }
    options.constraints.check_kernels(&Vec::from_iter(graphs.iter().map(|graph| graph.name.as_str())))?;
    let constrained = |graph: Dataflow| {
        let own = options.constraints.for_kernel(&graph.name);
        let clauses = match how
            .ii
            .filter(|_| graph.is_bare() || !graph.loops.is_empty())
            .map(|ii| format!("[[ii]]\nat_most = {ii:?}\n"))
        {
            Some(limit) if own.is_empty() => ConstraintSet::parse("--ii".as_ref(), &limit)?,
            Some(limit) => own.with(&limit)?,
            None => own,
        };
        Ok((graph, clauses))
    };
    graphs.into_iter().map(constrained).collect()
}

impl From<Error> for Unfit {
    fn from(error: Error) -> Self {
        Self { failure: error.into(), certificate: None }
    }
}
