(* The PLC's side of marble-line's handshake, in IEC 61131-3 Structured Text.
   Call it once in each scan. Copy FromGrader from our block before the call, and ToGrader to the
   PLC's block after it, each in one request. docs/plc.md describes every word. *)
FUNCTION_BLOCK MarbleLineGrader
VAR_INPUT
  FromGrader : ARRAY [0..27] OF UINT;
  ReviewLane : UINT;
  InView : BOOL;      (* rises as a slab is centred under the camera, and falls before the next is in view *)
  ViewSlab : UDINT;   (* your own number for that slab *)
  Ask : BOOL;         (* for one scan, when a slab's lane must be known *)
  AskSlab : UDINT;
  HasLeft : BOOL;     (* for one scan, when a slab has left the belt *)
  LeftSlab : UDINT;
  LeftLane : UINT;    (* 0 if it was taken off by hand *)
  SelectJob : BOOL;   (* for one scan *)
  Product : UINT;
  JobText : ARRAY [0..15] OF UINT;  (* the order and then the block, two characters to a word *)
END_VAR
VAR_OUTPUT
  ToGrader : ARRAY [0..27] OF UINT;
  Ready : BOOL;
  Lane : UINT;        (* of AskSlab. It is ReviewLane unless a valid answer came in time *)
  JobBusy : BOOL;
  JobRefused : BOOL;
  Waiting : UINT;     (* slabs that are on the belt, or whose exit is not on record yet *)
  Overflows : UDINT;  (* slabs that were forgotten because 64 were waiting *)
END_VAR
VAR CONSTANT
  FREE : INT := 0;
  TRIGGERED : INT := 1;
  EXPOSED : INT := 2;
  ANSWERED : INT := 3;
  UNANSWERED : INT := 4;
  GONE : INT := 5;
END_VAR
VAR
  (* A ring of the last 64 slabs. Newest is the place of the latest. *)
  Stage : ARRAY [0..63] OF INT;
  Sequence : ARRAY [0..63] OF UINT;
  Number : ARRAY [0..63] OF UDINT;
  LaneOf : ARRAY [0..63] OF UINT;
  Newest : INT;
  Counter : UDINT;
  Beat : TON;
  Silence : TON;
  LastBeat : UINT;
  Heard, Alive, Joined, WasInView, Reporting : BOOL;
  Job : UINT;
  Age, I, Found, Matches : INT;
END_VAR

(* The heartbeats *)
Beat(IN := NOT Beat.Q, PT := T#200ms);
IF Beat.Q THEN
  ToGrader[0] := ToGrader[0] MOD 65535 + 1;
END_IF;
Silence(IN := FromGrader[0] = LastBeat, PT := T#2s);
Heard := Heard OR (FromGrader[0] <> LastBeat);
LastBeat := FromGrader[0];
Alive := Heard AND NOT Silence.Q;
Ready := Alive AND (FromGrader[1] = 1);

(* After a restart, numbers go on well beyond any that the grader may still answer. *)
IF Alive AND NOT Joined THEN
  Joined := TRUE;
  Counter := UINT_TO_UDINT(FromGrader[2]) + 100;
  Job := FromGrader[25];
END_IF;

(* A picture counts only if it is seen to be taken while its slab is in view. *)
IF Stage[Newest] = TRIGGERED THEN
  IF NOT InView THEN
    Stage[Newest] := UNANSWERED;
  ELSIF FromGrader[3] = Sequence[Newest] THEN
    Stage[Newest] := EXPOSED;
  END_IF;
END_IF;

IF InView AND NOT WasInView THEN
  REPEAT
    Counter := Counter MOD 65535 + 1;
  UNTIL (Counter <> UINT_TO_UDINT(FromGrader[3])) AND (Counter <> UINT_TO_UDINT(FromGrader[4]))
  END_REPEAT;
  Newest := (Newest + 1) MOD 64;
  IF Stage[Newest] <> FREE THEN
    Overflows := Overflows + 1;
  END_IF;
  Sequence[Newest] := UDINT_TO_UINT(Counter);
  Number[Newest] := ViewSlab;
  Stage[Newest] := SEL(Alive, UNANSWERED, TRIGGERED);
END_IF;
WasInView := InView;

ToGrader[1] := 0;
IF Stage[Newest] = TRIGGERED THEN
  ToGrader[1] := Sequence[Newest];
  ToGrader[2] := UDINT_TO_UINT(Number[Newest] / 65536);
  ToGrader[3] := UDINT_TO_UINT(Number[Newest] MOD 65536);
END_IF;

(* Every answer is acknowledged, but it is used only if both of its numbers fit a slab. *)
ToGrader[4] := FromGrader[4];
ToGrader[5] := 0;
ToGrader[9] := 0;
Waiting := 0;
Matches := 0;
Reporting := FALSE;
FOR Age := 1 TO 64 DO
  I := (Newest + Age) MOD 64;
  IF (Stage[I] = EXPOSED) AND (Sequence[I] = FromGrader[4]) AND (FromGrader[7] <> 0)
    AND (Number[I] = UINT_TO_UDINT(FromGrader[5]) * 65536 + UINT_TO_UDINT(FromGrader[6])) THEN
    Stage[I] := ANSWERED;
    LaneOf[I] := FromGrader[7];
  END_IF;
  IF (Stage[I] <> FREE) AND (Stage[I] <> GONE) THEN
    IF Ask AND (Number[I] = AskSlab) THEN
      Matches := Matches + 1;
      Found := I;
    END_IF;
    IF HasLeft AND (Number[I] = LeftSlab) THEN
      Stage[I] := GONE;
      LaneOf[I] := LeftLane;
    END_IF;
  END_IF;

  (* Exits are reported one at a time, each until it is on record. *)
  IF (Stage[I] = GONE) AND Alive AND (FromGrader[24] = Sequence[I]) THEN
    Stage[I] := FREE;
  END_IF;
  IF (Stage[I] = GONE) AND NOT Reporting THEN
    Reporting := TRUE;
    ToGrader[5] := Sequence[I];
    ToGrader[6] := UDINT_TO_UINT(Number[I] / 65536);
    ToGrader[7] := UDINT_TO_UINT(Number[I] MOD 65536);
    ToGrader[8] := LaneOf[I];
  END_IF;
  IF Stage[I] <> FREE THEN
    Waiting := Waiting + 1;
    IF Waiting = 1 THEN
      ToGrader[9] := Sequence[I];
    END_IF;
  END_IF;
END_FOR;

IF Ask THEN
  Lane := ReviewLane;
  IF (Matches = 1) AND (Stage[Found] = ANSWERED) THEN
    Lane := LaneOf[Found];
  END_IF;
END_IF;

(* The job *)
IF SelectJob AND NOT JobBusy THEN
  Job := Job MOD 65535 + 1;
  ToGrader[10] := Job;
  ToGrader[11] := Product;
  FOR I := 0 TO 15 DO
    ToGrader[12 + I] := JobText[I];
  END_FOR;
  JobBusy := TRUE;
ELSIF JobBusy AND Alive AND (FromGrader[25] = ToGrader[10]) THEN
  ToGrader[10] := 0;
  JobBusy := FALSE;
  JobRefused := FromGrader[26] = 1;
END_IF;
END_FUNCTION_BLOCK
