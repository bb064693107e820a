-- Takes the production record from format 1 to format 2, which adds jobs, moves, deliveries,
-- outlets and the feed. A new record is made by running 1.sql and then this.

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    product TEXT NOT NULL,
    catalogue_name TEXT NOT NULL,  -- differs only while another stone's model is in use
    stone TEXT NOT NULL,
    order_name TEXT NOT NULL COLLATE NOCASE,  -- this and the block are empty if none was given
    block TEXT NOT NULL COLLATE NOCASE,
    quantities TEXT NOT NULL,  -- JSON: what the order asks for
    started REAL NOT NULL,
    definition TEXT NOT NULL,  -- JSON: the product as it was then
    chosen_model TEXT NOT NULL,  -- the path that an operator chose in place of the product's model
    model TEXT NOT NULL,  -- digest; empty until the classifier had it
    lineage TEXT NOT NULL
);
CREATE INDEX jobs_by_product ON jobs (product);
CREATE INDEX jobs_by_order ON jobs (order_name);
CREATE INDEX jobs_by_block ON jobs (block);

CREATE TABLE deliveries (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    customer TEXT NOT NULL,
    shipped REAL NOT NULL
);

-- A slab's `place` and `destination` stay as the line left it. Its `pallet` and `position` follow
-- it when it is moved, and its `spot` is then NULL.
ALTER TABLE slabs ADD COLUMN job TEXT;
ALTER TABLE slabs ADD COLUMN scrapped REAL;
ALTER TABLE slabs ADD COLUMN outlet TEXT;  -- by which it left the belt, such as 'gate 2'
ALTER TABLE slabs ADD COLUMN plc_slab INTEGER;  -- the PLC's own number for it, if a PLC leads
ALTER TABLE slabs ADD COLUMN plc_sequence INTEGER;  -- of that PLC's trigger

ALTER TABLE pallets ADD COLUMN job TEXT;  -- of its first slab
ALTER TABLE pallets ADD COLUMN lineage TEXT;  -- of the model that graded its slabs
ALTER TABLE pallets ADD COLUMN aside REAL;  -- since when it has stood outside the bays, still open
ALTER TABLE pallets ADD COLUMN stocked REAL;
ALTER TABLE pallets ADD COLUMN delivery TEXT COLLATE NOCASE;
DROP INDEX one_pallet_a_bay;
CREATE UNIQUE INDEX one_pallet_a_bay ON pallets (bay) WHERE closed IS NULL AND aside IS NULL;
CREATE INDEX pallets_by_closing ON pallets (closed);
CREATE INDEX pallets_by_delivery ON pallets (delivery) WHERE delivery IS NOT NULL;

CREATE TABLE moves (
    stamp REAL NOT NULL,
    slab TEXT NOT NULL,
    from_pallet TEXT NOT NULL,
    from_position INTEGER NOT NULL,
    to_pallet TEXT,  -- NULL if it was scrapped
    to_position INTEGER,
    operator TEXT NOT NULL
);
CREATE INDEX moves_by_slab ON moves (slab);
CREATE INDEX moves_by_source ON moves (from_pallet);

-- Each slab with `sold_as`: a person's grade, or else the pallet's name if a defect or doubt
-- decided it, or else the machine's grade.
CREATE VIEW graded_slabs AS
SELECT *, coalesce(
    (SELECT detail FROM events WHERE subject = slabs.id AND +kind = 'review'
     ORDER BY rowid DESC LIMIT 1),
    CASE WHEN coalesce(reason, '') = '' THEN grade END, destination, 'review'
) AS sold_as FROM slabs;

-- What each pallet holds. The table is a copy of the view that the writer keeps up to date, so
-- that stock and orders are summed without reading the slabs.
CREATE VIEW counted_contents AS
SELECT pallet, job, sold_as AS grade, coalesce(format, '') AS format, coalesce(shade, '') AS shade,
    count(*) AS pieces, total(area) AS area
FROM graded_slabs WHERE pallet IS NOT NULL AND place != 'on_line' GROUP BY 1, 2, 3, 4, 5;

-- Each earlier run becomes one job of the default product, as that run's settings described it.
INSERT INTO jobs
SELECT prefix || '-J000', 'default', 'default', '', '', '', '[]', started,
    json_object(
        'model', model,
        'slabs', json_extract(settings, '$.slabs'),
        'inspection', json_extract(settings, '$.inspection'),
        'routing', json(coalesce(json_extract(settings, '$.routing'), '[]'))
    ),
    coalesce((
        SELECT CASE WHEN detail = model THEN subject END FROM events
        WHERE kind = 'model' ORDER BY rowid DESC LIMIT 1
    ), ''), '', ''
FROM (
    SELECT *, coalesce(json_extract(settings, '$.classifier.model'), '') AS model
    FROM runs ORDER BY rowid
);
UPDATE slabs SET job = substr(id, 1, instr(id, '-')) || 'J000';
UPDATE pallets SET job = substr(id, 1, instr(id, '-')) || 'J000', lineage = coalesce((
    SELECT model FROM slabs WHERE pallet = pallets.id AND model IS NOT NULL
    ORDER BY position LIMIT 1
), '');

CREATE TABLE contents AS SELECT * FROM counted_contents;
CREATE INDEX contents_by_pallet ON contents (pallet);
CREATE INDEX contents_by_job ON contents (job);

-- The feed of events for other systems. Triggers write it, so each event is in the transaction of
-- its fact. `body` is a JSON object, which the views below make.
CREATE TABLE feed (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    stamp REAL NOT NULL,
    kind TEXT NOT NULL,
    body TEXT NOT NULL
);

CREATE VIEW slab_events AS
SELECT slabs.id AS key, finished AS stamp, 'slab' AS kind, json_object(
    'slab_id', slabs.id, 'place', place, 'grade', grade, 'confidence', confidence,
    'destination', destination, 'reason', nullif(reason, ''), 'format', format,
    'square_metres', area, 'shade', nullif(shade, ''), 'pallet', pallet, 'position', position,
    'outlet', outlet, 'plc_slab', plc_slab, 'product', product, 'order', order_name, 'block', block
) AS body
FROM slabs LEFT JOIN jobs ON jobs.id = job WHERE place NOT IN ('on_line', 'void');

CREATE VIEW regrade_events AS
SELECT rowid AS key, stamp, 'regrade' AS kind,
    json_object('slab_id', subject, 'grade', detail, 'operator', operator) AS body
FROM events WHERE events.kind = 'review';

CREATE VIEW pallet_events AS
SELECT pallets.id AS key, closed AS stamp, 'pallet' AS kind, json_object(
    'pallet_id', pallets.id, 'destination', destination, 'pieces', count, 'mass', mass,
    'square_metres', (SELECT total(area) FROM slabs WHERE pallet = pallets.id),
    'product', product, 'order', order_name, 'block', block,
    'slabs', json((SELECT json_group_array(id) FROM (
        SELECT id FROM slabs WHERE pallet = pallets.id AND place != 'on_line' ORDER BY position
    )))
) AS body
FROM pallets LEFT JOIN jobs ON jobs.id = job WHERE closed IS NOT NULL;

INSERT INTO feed (stamp, kind, body)
SELECT stamp, kind, body FROM (
    SELECT * FROM slab_events
    UNION ALL SELECT * FROM regrade_events
    UNION ALL SELECT * FROM pallet_events
) ORDER BY stamp;

CREATE TRIGGER feed_new_slab AFTER INSERT ON slabs WHEN new.place != 'on_line' BEGIN
    INSERT INTO feed SELECT NULL, stamp, kind, body FROM slab_events WHERE key = new.id;
END;
CREATE TRIGGER feed_slab AFTER UPDATE OF place ON slabs WHEN old.place = 'on_line' BEGIN
    INSERT INTO feed SELECT NULL, stamp, kind, body FROM slab_events WHERE key = new.id;
END;
CREATE TRIGGER feed_regrade AFTER INSERT ON events WHEN new.kind = 'review' BEGIN
    INSERT INTO feed SELECT NULL, stamp, kind, body FROM regrade_events WHERE key = new.rowid;
END;
CREATE TRIGGER feed_correction AFTER INSERT ON events
WHEN new.kind IN ('correct_format', 'correct_job') BEGIN
    INSERT INTO feed SELECT NULL, new.stamp, 'correction', json_object(
        'slab_id', slabs.id, 'format', format, 'square_metres', area,
        'product', product, 'order', order_name, 'block', block, 'operator', new.operator
    ) FROM slabs JOIN jobs ON jobs.id = job WHERE slabs.id = new.subject;
END;
CREATE TRIGGER feed_move AFTER INSERT ON moves BEGIN
    INSERT INTO feed VALUES (NULL, new.stamp, 'move', json_object(
        'slab_id', new.slab, 'from_pallet', new.from_pallet, 'from_position', new.from_position,
        'to_pallet', new.to_pallet, 'to_position', new.to_position, 'operator', new.operator
    ));
END;
CREATE TRIGGER feed_pallet AFTER UPDATE OF closed ON pallets WHEN old.closed IS NULL BEGIN
    INSERT INTO feed SELECT NULL, stamp, kind, body FROM pallet_events WHERE key = new.id;
END;
CREATE TRIGGER feed_shipment AFTER INSERT ON events WHEN new.kind = 'shipped' BEGIN
    INSERT INTO feed SELECT NULL, new.stamp, 'shipment', json_object(
        'pallet_id', new.subject, 'delivery', name, 'customer', customer, 'operator', new.operator
    ) FROM deliveries WHERE name = new.detail;
END;
CREATE TRIGGER feed_return AFTER INSERT ON events WHEN new.kind = 'pallet_returned' BEGIN
    INSERT INTO feed VALUES (NULL, new.stamp, 'return', json_object(
        'pallet_id', new.subject, 'operator', new.operator
    ));
END;
