//! Which of a system's cores can be given work.

use std::collections::BTreeSet;

use super::{Link, Role, StationId, System, TaskGraph};
use crate::{ConstraintSet, Dataflow, Elastic, Error, Fabric};

impl Fabric {
    /// The module of each core that is in order, and has a way to the host and back.
    #[doc(hidden)]
    pub fn working_cores(&self, constraints: &ConstraintSet, disabled: &[String]) -> Result<Vec<&Fabric>, Error> {
        let Some(system) = self.system.as_deref() else { return Ok(vec![self]) };
        let no_tasks = Dataflow { name: TaskGraph::NAME.into(), ..Dataflow::default() };
        let dead = Elastic::new(&no_tasks, self).constrained(&constraints.faults(), disabled)?.out_of_order;
        let [there, back] = [false, true].map(|backwards| system.joined_to_host(&dead, backwards));
        Ok(system.cores().filter(|it| there.contains(&it.0) && back.contains(&it.0)).map(|it| it.1).collect())
    }
}

impl System {
    fn joined_to_host(&self, dead: &BTreeSet<String>, backwards: bool) -> BTreeSet<StationId> {
        let is_sound = |Link { name, from, to, .. }: &&Link| {
            let parts = [name, &format!("{name}:packets"), &self.stations[*from].name, &self.stations[*to].name];
            !parts.into_iter().any(|it| dead.contains(it))
        };
        let mut open =
            Vec::from_iter(self.stations.ids().filter(|&it| matches!(self.stations[it].role, Role::Host(_))));
        let mut joined = BTreeSet::new();
        while let Some(station) = open.pop() {
            let ends = self
                .links
                .iter()
                .filter(is_sound)
                .map(|it| if backwards { (it.to, it.from) } else { (it.from, it.to) });
            let found = ends.filter(|&(near, far)| near == station && joined.insert(far)).map(|(_, far)| far);
            open.extend(found.filter(|&it| self.stations[it].role == Role::Router));
        }
        joined
    }
}
