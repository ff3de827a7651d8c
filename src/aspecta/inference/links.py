"""The links of a class's members, as sparse yes/no features."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from aspecta.compute.arrays import Bools, Ints, found_in
from aspecta.compute.sparse import indicator_matrix


@dataclass(frozen=True, eq=False)
class LinkColumns:
    """A members × features matrix of ones, and the relation that each feature comes from."""

    matrix: csr_array
    relation: Ints

    def dependants(self, rows: Ints, own: csr_array) -> csr_array:
        """For each entry of `own`, which is `matrix[rows]`, mark the other holders of its feature
        who may hold it because of that row's label. A plain link has none.
        """
        return csr_array((own.nnz, self.matrix.shape[0]), dtype=np.float32)


@dataclass(frozen=True, eq=False)
class _LinkedLabels(LinkColumns):
    """Features that come from other members' labels: a column for each role and aspect."""

    links: MemberLinks
    aspects: int

    def dependants(self, rows: Ints, own: csr_array) -> csr_array:
        """A wife's label decides whether her husband "has a spouse who is female"."""
        backwards = (own.indices // self.aspects) ^ 1
        linked = self.links.linked_by(np.repeat(rows, np.diff(own.indptr)), backwards)
        if linked.nnz:
            features = np.repeat(own.indices, np.diff(linked.indptr))
            linked.data = self.matrix[linked.indices, features]
        return linked


@dataclass(frozen=True, eq=False)
class MemberLinks:
    """All links that start or end at a member. A *role* is a relation with a direction."""

    relations: pl.Series
    """The hashes of the relations' ids. Relation r has the roles 2r and 2r + 1."""
    neighbours: LinkColumns
    """A feature for each role and neighbour, such as "born in Lyon"."""
    roles: LinkColumns
    """A feature for each role, such as "has a spouse"."""
    role_keys: Ints
    """For each entry of `roles`, in order: its member × the number of roles + its role."""
    linked_members: csr_array
    """For each entry of `roles`, the other members that those links lead to."""

    @classmethod
    def of(cls, triples: pl.LazyFrame, members: pl.Series) -> MemberLinks:
        """Read the links of the members with these ids from `Space.triples`."""
        rows = members.hash().to_frame("entity").with_row_index("row").lazy()
        text = pl.col("head", "relation", "tail").cast(pl.String)
        ends = (
            triples.select("head", "relation", tail=pl.coalesce("tail", "tail_label"))
            .select(text.hash())
            .join(rows.rename({"row": "head_row"}), left_on="head", right_on="entity", how="left")
            .join(rows.rename({"row": "tail_row"}), left_on="tail", right_on="entity", how="left")
            .filter(pl.any_horizontal(pl.col("head_row", "tail_row").is_not_null()))
            .collect(engine="streaming")
        )
        relations = ends["relation"].unique().sort()
        ends = ends.with_columns(relations.search_sorted(ends["relation"]).alias("relation"))
        links = pl.concat(
            ends.drop_nulls(f"{own}_row").select(
                row=f"{own}_row",
                role=2 * pl.col("relation") + direction,
                other_member=f"{other}_row",
                feature=pl.col(other) + (2 * pl.col("relation") + direction).hash(),
            )
            for direction, (own, other) in enumerate([("head", "tail"), ("tail", "head")])
        )
        del ends
        links = links.with_columns(pl.col("feature").rank("dense") - 1)
        row, role, feature = (links[name].to_numpy() for name in ("row", "role", "feature"))
        size, width = len(members), 2 * len(relations)

        relation = np.zeros(int(feature.max(initial=0)) + 1, np.int32)
        relation[feature] = role // 2
        neighbours = LinkColumns(indicator_matrix(row, feature, (size, len(relation))), relation)
        roles = LinkColumns(indicator_matrix(row, role, (size, width)), np.arange(width) // 2)

        entries = np.repeat(np.arange(size) * width, np.diff(roles.matrix.indptr))
        entries += roles.matrix.indices
        inner = links.filter(pl.col("other_member") != pl.col("row"))
        keys = inner["row"].cast(pl.Int64) * width + inner["role"]
        at = np.searchsorted(entries, keys.to_numpy())
        linked_members = indicator_matrix(
            at, inner["other_member"].to_numpy(), (len(entries), size)
        )
        return cls(relations, neighbours, roles, entries, linked_members)

    def of_linked_members(self, positive: csr_array) -> LinkColumns:
        """A feature for each role and aspect, such as "has a spouse who is male"."""
        roles, aspects = self.roles.matrix, positive.shape[1]
        held = self.linked_members @ positive
        columns = np.repeat(roles.indices * np.int64(aspects), np.diff(held.indptr)) + held.indices
        parts = np.ones(held.nnz, np.float32), columns.astype(np.int32), held.indptr[roles.indptr]
        matrix = csr_array(parts, shape=(roles.shape[0], roles.shape[1] * aspects))
        return _LinkedLabels(matrix, np.repeat(self.roles.relation, aspects), self, aspects)

    def linked_by(self, members: Ints, roles: Ints) -> csr_array:
        """For each member and role in turn, mark the other members that its links lead to."""
        keys = members.astype(np.int64) * self.roles.matrix.shape[1] + roles
        found = np.flatnonzero(found_in(self.role_keys, keys))
        entries = np.searchsorted(self.role_keys, keys[found])
        picks = indicator_matrix(found, entries, (len(keys), len(self.role_keys)))
        return picks @ self.linked_members

    def behind(self, relation: str) -> Bools:
        """Mark the relation that gives an axis its labels: its own, or its path's first step."""
        step = relation.partition(" → ")[0]
        ids = pl.Series([relation, step, step.removeprefix("^").removesuffix("+")])
        return self.relations.is_in(ids.hash().implode()).to_numpy()
