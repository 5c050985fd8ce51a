"""Splitting, joining, and giving back what was seized."""

from tests.oracle.stations import Station, Stay


class Split(Station):
    def admit(self, parent):
        self.engine.write(self, "split", parent)
        for link in self.outputs:
            for _ in range(self.value("pieces", parent) if "pieces" in self.spec else 1):
                piece = self.engine.create([parent.kind])
                piece.parent, piece.visits = parent, parent.members()[0].visits.copy()
                parent.pieces.append(piece)
                self.engine.write(self, "generate", piece)
                self.stays.append(Stay(piece, self.engine.now, link=link))
                self.stamp(self.stays[-1])
        self.push()


class Join(Station):
    def __init__(self, engine, spec):
        super().__init__(engine, spec)
        self.pieces = []

    def load(self):
        return super().load() + len(self.pieces)

    def entities(self):
        return super().entities() + self.pieces

    def admit(self, entity):
        if entity.parent:
            self.pieces.append(entity)
            self.join(entity.parent)
        else:
            super().admit(entity)

    def join(self, parent):
        if any(piece not in self.pieces for piece in parent.pieces):
            return False
        for piece in [piece for piece in self.pieces if piece.parent is parent]:
            self.pieces.remove(piece)
            self.engine.write(self, "consumed", piece)
            parent.held += piece.held
        parent.pieces = []
        self.engine.last_piece.append((parent, piece))
        self.engine.seen["join"] += 1
        self.engine.write(self, "receive", parent)
        super().admit(parent)
        return True

    def join_any(self):
        return any(self.join(piece.parent) for piece in self.pieces)


class Release(Station):
    def admit(self, entity):
        pool = self.engine.pools.get(self.spec.get("pool"))
        after = self.value("after", entity)
        for holder in entity.with_parts():
            for request in holder.held:
                members = [member for member in request.members if pool in (None, member.pool)]
                if members and after:
                    self.engine.advance(after, request.split_off(members).give_back)
                else:
                    request.give_back(members)
        super().admit(entity)
