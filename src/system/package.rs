//! Deployment packages: folders in which each file is named by the hash of its content. docs/packages.md has the format.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use loom_fabric::mlir::{Form, print_mlir};
use loom_fabric::rtl::Design;
use loom_model::dataflow::{Binary, Op, Type};
use loom_model::stored::{Stored, json_schema};
use loom_model::system::{Kernel, Layout, TaskGraph};
use loom_model::{Artifact, Error, Identity, Mapping, Place, files};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Prepared;
use super::kernels::Configured;
use crate::rtl::Image;
use crate::{Failure, KernelRun};

const ROOT: &str = "package.json";
const OBJECTS: &str = "objects";
const MANIFEST: &str = "manifest.json";
const SYSTEM: &str = "system.json";
const FABRIC: &str = "fabric.mlir";
const BINDINGS: &str = "bindings.json";
pub(super) const PROGRAM: &str = "program.elf";
pub(super) const HOST_ONLY: &str = "host-only.elf";

/// The one file with a fixed name.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Root {
    manifest: Identity,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Manifest {
    members: IndexMap<String, Identity>,
}

/// What a launch needs besides the system's mapping.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(super) struct Bindings {
    /// What the program takes itself to be called.
    pub(super) program: String,
    /// All that were asked for, as `loom run` reports them.
    pub(super) kernels: Vec<KernelRun>,
    /// For each launch number, the op that joins its parts' results.
    joins: Vec<Option<Op>>,
    /// For each core, the member that has the image of each of its tasks.
    cores: Cores,
}

type Cores = BTreeMap<String, BTreeMap<String, String>>;

impl Stored for Root {
    const FORMAT: &str = "loom.package";
}

impl Stored for Manifest {
    const FORMAT: &str = "loom.manifest";
}

impl Stored for Bindings {
    const FORMAT: &str = "loom.bindings";
}

/// A package whose members are all there, and unaltered.
pub struct Deployment {
    folder: PathBuf,
    members: IndexMap<String, Vec<u8>>,
    mapping: Mapping,
    pub(super) bindings: Bindings,
}

/// What a new package is made of.
pub(crate) struct Contents<'a> {
    pub(crate) name: String,
    pub(crate) prepared: &'a Prepared,
    pub(crate) mapping: &'a Mapping,
    pub(crate) program: Vec<u8>,
    pub(crate) host_only: Vec<u8>,
}

/// What the engines of one launch number are made from.
pub(crate) struct Launchable {
    pub(crate) mappings: Vec<Mapping>,
    pub(crate) join: Option<(Binary, Type)>,
}

pub(crate) fn package_schemas() -> [(&'static str, String); 3] {
    [
        ("package", json_schema::<Root>(Root::FORMAT)),
        ("manifest", json_schema::<Manifest>(Manifest::FORMAT)),
        ("bindings", json_schema::<Bindings>(Bindings::FORMAT)),
    ]
}

/// Whether it is a folder that a package has been written into.
#[doc(hidden)]
pub fn is_package(path: &Path) -> bool {
    path.join(ROOT).exists() || path.join(OBJECTS).is_dir()
}

fn member_of(kernel: &str, module: &str, what: &str) -> String {
    format!("{kernel}/{module}/{what}.json")
}

/// No part of a member's name reaches its path, but for the choice of an extension.
fn path_of(folder: &Path, name: &str, identity: Identity) -> PathBuf {
    let extension = ["elf", "mlir"].into_iter().find(|it| name.ends_with(it)).unwrap_or("json");
    folder.join(OBJECTS).join(identity.digits()).with_extension(extension)
}

fn read_member(folder: &Path, name: &str, identity: Identity) -> Result<Vec<u8>, Error> {
    let path = path_of(folder, name, identity);
    let refuse = |fault: &str| {
        let error = Error::invalid(format!("the package's member `{name}` {fault}")).at(Place::file(&path));
        error.help("copy the whole package again, or build it again")
    };
    match path.is_file().then(|| files::read_bytes(&path)).transpose()? {
        None => Err(refuse("is missing")),
        Some(bytes) if Identity::of_bytes(&bytes) != identity => Err(refuse("has been altered")),
        Some(bytes) => Ok(bytes),
    }
}

/// With the manifest itself last.
fn listed(folder: &Path) -> Result<IndexMap<String, Identity>, Error> {
    let path = folder.join(ROOT);
    if !path.is_file() {
        let error = Error::invalid(format!("this is no package, or its `{ROOT}` is missing")).at(Place::file(folder));
        return Err(error.help("`loom-cc --loom-deploy-output=DIR` writes one"));
    }
    let bytes = files::read_bytes(&path)?;
    let root = Root::parse(&path, &bytes)?;
    if root.to_json().as_bytes() != bytes {
        return Err(Error::invalid(format!("the package's member `{ROOT}` has been altered")).at(Place::file(&path)));
    }
    let Manifest { members } =
        Manifest::parse(&path_of(folder, MANIFEST, root.manifest), &read_member(folder, MANIFEST, root.manifest)?)?;
    Ok(members.into_iter().chain([(MANIFEST.into(), root.manifest)]).collect())
}

fn cores_of(mapping: &Mapping) -> Cores {
    let ((elastic, decisions), mut cores) = (mapping.decisions(), Cores::new());
    let Some(layout) = Layout::new(&elastic, &decisions.solution) else { return cores };
    for (id, kernel) in layout.tasks.kernels.entries() {
        for part in layout.tasks.parts_of(id) {
            let (core, task) = (&layout.system.stations[layout.station(part)].name, &elastic.problem.tasks[part].name);
            cores
                .entry(core.clone())
                .or_default()
                .insert(task.clone(), member_of(&kernel.name, &layout.core(part).0.name, "image"));
        }
    }
    cores
}

/// The root comes last, so the folder has the old package or the new, whole. What only the old one had then goes.
fn write(
    folder: &Path,
    mut members: IndexMap<String, Vec<u8>>,
    mapping: &Mapping,
    bindings: Bindings,
) -> Result<(), Error> {
    members.insert(SYSTEM.into(), mapping.to_json().into());
    members.insert(FABRIC.into(), print_mlir(&mapping.fabric, Form::Custom).into());
    members.insert(BINDINGS.into(), Bindings { cores: cores_of(mapping), ..bindings }.to_json().into());
    members.shift_remove(MANIFEST);
    let manifest =
        Manifest { members: members.iter().map(|(name, bytes)| (name.clone(), Identity::of_bytes(bytes))).collect() }
            .to_json();
    let root = Root { manifest: Identity::of_bytes(manifest.as_bytes()) };
    members.insert(MANIFEST.into(), manifest.into());

    check_replaceable(folder)?;
    let mut stale =
        BTreeSet::from_iter(listed(folder).into_iter().flatten().map(|(name, it)| path_of(folder, &name, it)));
    files::make_folder(&folder.join(OBJECTS))?;
    let paths =
        Vec::from_iter(members.iter().map(|(name, bytes)| path_of("".as_ref(), name, Identity::of_bytes(bytes))));
    let contents = paths.iter().cloned().zip(members.values().map(Vec::as_slice));
    files::write_within(folder, contents.chain([(ROOT.into(), root.to_json().as_bytes())]))?;
    for (name, path) in members.keys().zip(paths.iter().map(|it| folder.join(it))) {
        if [PROGRAM, HOST_ONLY].contains(&name.as_str()) {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).map_err(files::unwritable(&path))?;
        }
        stale.remove(&path);
    }
    stale.into_iter().for_each(|path| _ = fs::remove_file(path));
    Ok(())
}

/// Other tools have a `package.json` too.
fn check_replaceable(folder: &Path) -> Result<(), Error> {
    let path = folder.join(ROOT);
    match fs::read(&path) {
        Ok(bytes) if !String::from_utf8_lossy(&bytes).contains(Root::FORMAT) => {
            Err(Error::invalid("a package would overwrite this, which is none of Loom's").at(Place::file(&path)))
        }
        _ => Ok(()),
    }
}

impl Contents<'_> {
    pub(crate) fn write(self, folder: &Path) -> Result<(), Error> {
        let mut members = IndexMap::from([(PROGRAM.into(), self.program), (HOST_ONLY.into(), self.host_only)]);
        for Configured { mapping, image, .. } in self.prepared.spreads.iter().flat_map(|it| &it.mappings) {
            let name = |what| member_of(&mapping.graph.name, &mapping.fabric.name, what);
            members.insert(name("mapping"), mapping.to_json().into());
            members.insert(name("image"), Image::from(image.clone()).to_json().into());
        }
        let joins = self.prepared.spreads.iter().map(|it| it.join.map(|(op, ty)| Op::Binary(op, ty))).collect();
        write(
            folder,
            members,
            self.mapping,
            Bindings { program: self.name, kernels: self.prepared.kernels.clone(), joins, cores: Cores::new() },
        )
    }
}

impl Deployment {
    /// Reads every member, and refuses by name one that is missing or altered.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let read = |(name, identity): (String, Identity)| Ok((name.clone(), read_member(folder, &name, identity)?));
        let members = listed(folder)?.into_iter().map(read).collect::<Result<IndexMap<_, _>, Error>>()?;
        let member = |name| member(folder, &members, name);
        [PROGRAM, HOST_ONLY, FABRIC].into_iter().try_for_each(|name| member(name).map(drop))?;
        let bindings = member(BINDINGS).and_then(|(path, bytes)| Bindings::parse(&path, bytes))?;
        let mapping = member(SYSTEM).and_then(mapping_in)?;
        if mapping.graph.tasks.as_ref().is_none_or(|tasks| tasks.kernels.len() != bindings.joins.len()) {
            return Err(Error::invalid(format!("`{SYSTEM}` is not of the program that `{BINDINGS}` is of"))
                .at(Place::file(folder)));
        }
        Ok(Self { folder: folder.into(), members, mapping, bindings })
    }

    /// That of the program's tasks on the system.
    pub fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    pub(super) fn member(&self, name: &str) -> Result<(PathBuf, &[u8]), Error> {
        member(&self.folder, &self.members, name)
    }

    fn tasks(&self) -> &TaskGraph {
        self.mapping.graph.tasks.as_deref().expect("it was checked as it was opened")
    }

    /// Checks each mapping, and that each image and binding is what the mappings give.
    pub fn verify(&self) -> Result<(), Failure> {
        self.launchables().map(drop)
    }

    pub(super) fn launchables(&self) -> Result<Vec<Launchable>, Failure> {
        let legal = |name: &str, mapping: &Mapping| match &mapping.violations()[..] {
            [] => Ok(()),
            violations => Err(Failure::illegal(Place::file(&self.member(name)?.0), violations)),
        };
        let stray = |name: &str| {
            Error::invalid(format!("the package's member `{name}` does not belong with the others"))
                .at(Place::file(&self.folder))
        };
        legal(SYSTEM, &self.mapping)?;
        if self.bindings.cores != cores_of(&self.mapping) {
            return Err(stray(BINDINGS).into());
        }
        let mut all = Vec::from_iter(self.bindings.joins.iter().map(|join| Launchable {
            mappings: Vec::new(),
            join: if let Some(Op::Binary(op, ty)) = *join { Some((op, ty)) } else { None },
        }));
        for module in self.mapping.fabric.system.iter().flat_map(|system| system.modules.iter()) {
            let design = Design::new(module)?;
            for (Kernel { name, parts, .. }, it) in
                self.tasks().kernels.iter().zip(&mut all).filter(|it| it.0.variants.contains_key(&module.name))
            {
                let [of_mapping, of_image] = ["mapping", "image"].map(|what| member_of(name, &module.name, what));
                let mapping = mapping_in(self.member(&of_mapping)?)?;
                let parameters = it.mappings.first().unwrap_or(&mapping).graph.parameters.len();
                if mapping.fabric != *module
                    || mapping.graph.is_bare()
                    || mapping.graph.parameters.len() != parameters.max(usize::from(*parts > 1))
                {
                    return Err(stray(&of_mapping).into());
                }
                legal(&of_mapping, &mapping)?;
                let image = Image::from(loom_fabric::rtl::Image::encode(&mapping, &design.layout)?);
                if self.member(&of_image).and_then(|(path, bytes)| Image::parse(&path, bytes))?.words() != image.words()
                {
                    return Err(stray(&of_image).into());
                }
                it.mappings.push(mapping);
            }
        }
        Ok(all)
    }

    /// Writes the package with another mapping of the same tasks, on a system of the same modules. Nothing else in it changes.
    pub fn write_with(&self, mapping: &Mapping, folder: &Path) -> Result<(), Error> {
        let modules = |it: &Mapping| it.fabric.system.as_ref().map(|it| it.modules.to_vec()).unwrap_or_default();
        let (known, cohort) = (modules(&self.mapping), mapping.fabric.system.as_ref().map(|it| it.cohort()));
        if mapping.graph != self.mapping.graph
            || !modules(mapping).iter().all(|it| known.contains(it))
            || !cohort.is_some_and(|it| it.runs(&Default::default()))
        {
            let error = Error::invalid("the package's binaries and images are for other tasks, modules or processors")
                .at(Place::file(&self.folder));
            return Err(error.help("build it again with loom-cc, or write the mapping alone to a .json file"));
        }
        write(folder, self.members.clone(), mapping, self.bindings.clone())
    }
}

fn member<'a>(folder: &Path, members: &'a IndexMap<String, Vec<u8>>, name: &str) -> Result<(PathBuf, &'a [u8]), Error> {
    let bytes = members
        .get(name)
        .ok_or_else(|| Error::invalid(format!("the package lists no member `{name}`")).at(Place::file(folder)))?;
    Ok((path_of(folder, name, Identity::of_bytes(bytes)), bytes))
}

fn mapping_in((path, bytes): (PathBuf, &[u8])) -> Result<Mapping, Error> {
    crate::artifacts::as_mapping(Artifact::parse(&path, &String::from_utf8_lossy(bytes))?, &path)
}
