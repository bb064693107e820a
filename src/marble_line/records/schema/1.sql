-- The production record, format 1. Times are seconds since 1970 UTC; other units are SI.

CREATE TABLE runs (
    prefix TEXT PRIMARY KEY,  -- of every ID that the run issued
    started REAL NOT NULL,
    last_seen REAL NOT NULL,  -- when it last wrote
    shut_down INTEGER NOT NULL DEFAULT 0,  -- 0 while running, and after a crash
    simulated INTEGER NOT NULL,
    settings TEXT NOT NULL  -- JSON
);

CREATE TABLE pallets (
    id TEXT PRIMARY KEY,
    bay INTEGER NOT NULL,
    destination TEXT NOT NULL,
    slab_length REAL,  -- NULL on the review pallet
    slab_width REAL,
    pattern TEXT NOT NULL,  -- the geometry that its stack was begun under
    lab TEXT NOT NULL,  -- JSON: the shade of its first slab
    count INTEGER NOT NULL,
    mass REAL NOT NULL,
    opened REAL NOT NULL,
    closed REAL  -- NULL while in its bay
);
CREATE UNIQUE INDEX one_pallet_a_bay ON pallets (bay) WHERE closed IS NULL;

CREATE TABLE slabs (
    id TEXT PRIMARY KEY,
    place TEXT NOT NULL
        CHECK (place IN ('on_line', 'placed', 'review', 'removed', 'passed', 'void')),
    entered REAL NOT NULL,
    finished REAL,
    image TEXT,  -- path within the record's folder
    metres_per_pixel REAL,
    calibration TEXT,
    status TEXT,
    grade TEXT,  -- the machine's; what people say is in the 'review' events
    confidence REAL,
    scores TEXT,  -- JSON: grade to probability
    model TEXT,  -- digest
    length REAL,  -- by the camera, or else the photo-eye
    width REAL,
    format TEXT,
    area REAL,  -- of the format, or else as measured
    findings TEXT,  -- JSON: size, lab, cracks, chips
    shade TEXT,
    destination TEXT,
    reason TEXT,
    label TEXT,
    pallet TEXT REFERENCES pallets (id) DEFERRABLE INITIALLY DEFERRED,
    position INTEGER,  -- from 1 at the bottom; while on the line, where it is being put
    spot TEXT  -- JSON: x, y, z, yaw
);
CREATE UNIQUE INDEX one_slab_a_position ON slabs (pallet, position) WHERE pallet IS NOT NULL;
CREATE INDEX slabs_by_place ON slabs (place, finished);
CREATE INDEX slabs_by_time ON slabs (finished);
CREATE INDEX doubtful_slabs ON slabs (finished, id, place) WHERE destination = 'review';

-- Apart from the slabs, so that a search reads nothing else.
CREATE TABLE signatures (
    slab TEXT PRIMARY KEY,
    signature BLOB NOT NULL  -- little-endian float32
);

CREATE TABLE events (
    stamp REAL NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL,
    operator TEXT NOT NULL
);
CREATE INDEX events_by_subject ON events (subject);
CREATE INDEX events_by_kind ON events (kind, stamp);
