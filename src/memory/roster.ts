/** A member of a `Roster`, which keeps its place in it. */
export interface Placed {
  place: number;
}

/**
 * A set for members that come and go by the thousand. A `Set` rebuilds its table as they do, and each old table keeps
 * the next alive, with its members, until a full collection.
 */
export class Roster<Member extends Placed> {
  readonly members: Member[] = [];

  add(member: Member): void {
    member.place = this.members.push(member) - 1;
  }

  /** False if it was no member. */
  delete(member: Member): boolean {
    if (this.members[member.place] !== member) return false;
    const last = this.members.pop() as Member;
    if (last !== member) {
      last.place = member.place;
      this.members[last.place] = last;
    }
    return true;
  }
}
