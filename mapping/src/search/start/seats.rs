//! Sites as one seat for each task that they can hold, and the sites that are near each junction.

use std::ops::Range;
use std::sync::OnceLock;

use loom_encoders::Survey;
use loom_model::problem::{JunctionId, KindId, SiteId};
use loom_model::{Id, IdVec};

/// A range counts the nearest sites. Above the largest, moves go anywhere.
pub(super) const RANGES: Range<usize> = 12..512;

loom_model::ids! {
    pub(super) SeatId;
}

pub(super) struct Seats {
    pub(super) site: IdVec<SeatId, SiteId>,
    pub(super) of_site: IdVec<SiteId, Vec<SeatId>>,
    /// The seats that take turns with each site's, its own among them; none if it has its issuer to itself.
    pub(super) peers: IdVec<SiteId, Vec<SeatId>>,
    /// The kind's sites nearest to a junction, nearest first.
    near: IdVec<KindId, OnceLock<Nearest>>,
}

type Nearest = IdVec<JunctionId, OnceLock<Vec<SiteId>>>;

impl Seats {
    pub(super) fn new(Survey { problem, .. }: &Survey) -> Self {
        let mut site = IdVec::default();
        let seats = problem
            .sites
            .entries()
            .map(|(id, it)| (0..it.capacity.min(problem.tasks.len() as u32)).map(|_| site.push(id)).collect());
        let of_site: IdVec<SiteId, Vec<SeatId>> = seats.collect();
        let mut of_issuer = problem.sites.filled(Vec::new());
        problem.sites.entries().for_each(|(id, it)| of_issuer[it.issuer].extend(&of_site[id]));
        let peers =
            problem.sites.map(|it| Some(of_issuer[it.issuer].clone()).filter(|all| all.len() > 1).unwrap_or_default());
        Self { site, of_site, peers, near: problem.kinds.filled(OnceLock::new()) }
    }

    #[inline]
    pub(super) fn within<'a>(
        &'a self,
        survey: &'a Survey,
        kind: KindId,
        junction: JunctionId,
        range: usize,
    ) -> &'a [SiteId] {
        let all = &survey.problem.kinds[kind].sites;
        if range >= all.len().min(RANGES.end) {
            return all;
        }
        let nearest_first = || {
            let mut sites = all.clone();
            // Scrambling ties keeps a range that ends among equally distant sites from leaning one way.
            let scramble = |site: SiteId| (site.index() as u32 ^ junction.index() as u32).wrapping_mul(0x9e37_79b9);
            sites.sort_by_cached_key(|&site| {
                (survey.distance(junction, survey.problem.sites[site].input(0)), scramble(site))
            });
            sites[..sites.len().min(RANGES.end)].to_vec()
        };
        let near = self.near[kind].get_or_init(|| survey.problem.junctions.filled(OnceLock::new()));
        &near[junction].get_or_init(nearest_first)[..range]
    }
}
