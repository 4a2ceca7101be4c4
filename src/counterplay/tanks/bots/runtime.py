"""How a program shares time with the game: its waiting actions and the delivery of its events.

A program is a stack of routines, the main one at the bottom and handlers above it. Each is compiled to
run until it next waits, and to say where it will go on from.
"""

from typing import Annotated

from counterplay.core.compiling import inlined, keep_out_of_line, kernel
from counterplay.core.jit.memory import call_at
from counterplay.core.records import Int32, Record, Records, UInt32, UInt64, UInts8
from counterplay.tanks.engine import state
from counterplay.tanks.engine.geometry import PI
from counterplay.tanks.engine.state import HIT_ROBOT, MAX_EVENTS, SCAN, STATUS, Event, Tank

# A handler's number is its event's kind, and so its priority.
MAIN, OWN_DEATH, NEW_BATTLE, NEW_ROUND = 0, 1, 2, 3
HANDLERS = {
    "run": MAIN,
    "on_death": OWN_DEATH,
    "on_scan": SCAN,
    "on_hit_by_bullet": state.HIT_BY_BULLET,
    "on_hit_wall": state.HIT_WALL,
    "on_hit_robot": HIT_ROBOT,
    "on_bullet_hit": state.BULLET_HIT,
    "on_bullet_hit_bullet": state.BULLET_HIT_BULLET,
    "on_bullet_missed": state.BULLET_MISSED,
    "on_robot_death": state.ROBOT_DEATH,
    "on_report": state.REPORT,
    "on_status": STATUS,
}

# What a routine waits for, beyond the one turn that every wait takes.
NEXT_TURN, RESCAN, DRIVE_DONE, TURN_DONE, GUN_DONE, RADAR_DONE, FOR_EVER = range(7)
# What a routine returns, unless it is the positive number of the place to go on from.
FINISHED, FAILED = 0, -1
LOOP_PASSES_PER_TURN = 10_000_000


class Frame(Record):
    routine: UInt32
    resume: Int32
    wait: Int32
    event: Annotated[Records[Event], 1]


class Program(Record):
    address: UInt64  # of the compiled routines
    memory_offset: int
    stream: UInt64
    fuel: int
    checked_in: int  # the second in which a user's bot last looked for Ctrl-C
    plain_bot: int  # its number, if it runs as plain Python
    place: UInt32  # the number of the user's statement that began last, or 0
    depth: UInt32
    queue_start: UInt32
    queue_end: UInt32
    assist_time: int  # of the event handed over last, if that was a scan
    assist_x: float
    assist_y: float
    watches_turn: bool
    expects_events: bool  # some are held back, or it takes a status event each turn
    failed: bool
    newly_fielded: bool
    handles: Annotated[UInts8, STATUS + 1]
    frames: Annotated[Records[Frame], len(HANDLERS)]
    queue: Annotated[Records[Event], MAX_EVENTS]


@inlined
def call(program: Program, tank: Tank, memory: int, routine: int) -> int:
    """`memory` is the address of the battle's bot memory."""
    if program.failed:  # Its place and fuel must still say why.
        return FAILED
    program.fuel = LOOP_PASSES_PER_TURN
    outcome = call_at(program.address, program, tank, memory + program.memory_offset, routine)
    program.failed |= outcome == FAILED
    return outcome


@kernel
def start_program(program: Program, tank: Tank, memory: int) -> None:
    if tank.round_number == 0 or program.newly_fielded:
        program.newly_fielded = False
        call(program, tank, memory, NEW_BATTLE)
    call(program, tank, memory, NEW_ROUND)
    program.depth = program.queue_start = program.queue_end = 0
    program.assist_time, program.watches_turn = -1, False
    main = program.frames[0]
    main.routine, main.resume, main.wait = MAIN, 0, NEXT_TURN
    _carry_on(program, tank, memory)


@inlined
def continue_program(program: Program, tank: Tank, memory: int) -> bool:
    """Hands over this turn's events, and runs the program until it waits again. False if it fails."""
    if tank.event_count > 0 or program.expects_events:
        _queue_events(program, tank)
    elif not (_wait_is_over(program.frames[program.depth].wait, tank) or _watched_turn_ended(program, tank)):
        return True
    _carry_on(program, tank, memory)
    return not program.failed


@kernel
def end_program(program: Program, tank: Tank, memory: int) -> None:
    keep_out_of_line()
    if program.handles[OWN_DEATH]:
        program.frames[program.depth].resume = 0
        call(program, tank, memory, OWN_DEATH)


@inlined
def _wait_is_over(wait: int, tank: Tank) -> bool:
    if wait <= RESCAN:
        return True
    if wait <= TURN_DONE:
        return (tank.distance_left if wait == DRIVE_DONE else tank.turn_left) == 0
    return wait != FOR_EVER and (tank.gun_left if wait == GUN_DONE else tank.radar_left) == 0


@inlined
def _watched_turn_ended(program: Program, tank: Tank) -> bool:
    return program.watches_turn and tank.turn_left == 0


@kernel
def _carry_on(program: Program, tank: Tank, memory: int) -> None:
    keep_out_of_line()
    while True:
        frame = program.frames[program.depth]
        if program.queue_start < program.queue_end and _may_deliver(
            program.queue[program.queue_start], frame
        ):
            event = program.queue[program.queue_start]
            program.queue_start += 1
            program.assist_time = event.time if event.kind == SCAN else -1
            program.assist_x, program.assist_y = event.x, event.y
            if not program.handles[event.kind]:
                continue
            program.depth += event.kind != frame.routine
            frame = program.frames[program.depth]
            _begin_handler(frame, event)
        elif not _wait_is_over(frame.wait, tank):
            break
        frame.resume = call(program, tank, memory, frame.routine)
        if frame.resume > 0:
            break
        if program.depth == 0:
            frame.wait = FOR_EVER
            break
        program.depth -= 1
    if _watched_turn_ended(program, tank):
        program.watches_turn, tank.scans = False, True
    program.expects_events = (program.queue_end > program.queue_start) | (program.handles[STATUS] > 0)


@inlined
def _may_deliver(event: Event, running: Frame) -> bool:
    restarts = (event.kind == SCAN) & (running.routine == SCAN) & (running.wait == RESCAN)
    return (event.kind > running.routine) | restarts


@inlined
def _begin_handler(frame: Frame, event: Event) -> None:
    frame.routine, frame.resume = event.kind, 0
    frame.event[0] = event
    frame.event[0].bearing = event.bearing * 180.0 / PI
    # The game rounds the two conversions differently, and that can decide whether a turn takes one more step.
    frame.event[0].heading = (
        event.heading * 180.0 / PI if event.kind == SCAN else event.heading * (180.0 / PI)
    )


@kernel
def _queue_events(program: Program, tank: Tank) -> None:
    keep_out_of_line()
    queue = program.queue
    held = 0
    for place in range(program.queue_start, program.queue_end):
        if queue[place].time >= tank.time - 1 and held < MAX_EVENTS - 1:
            queue[held] = queue[place]
            held += 1
    end = held
    # A status event that no handler takes could hold nothing back, so it is left out.
    if program.handles[STATUS]:
        queue[end].kind, queue[end].time, queue[end].heat = STATUS, tank.time, tank.heat
        end += 1
    for index in range(min(tank.event_count, MAX_EVENTS - end)):
        event = tank.events[index]
        place = end
        while place > held and _goes_before(event, queue[place - 1]):
            queue[place] = queue[place - 1]
            place -= 1
        queue[place] = event
        end += 1
    program.queue_start, program.queue_end = 0, end


@inlined
def _goes_before(event: Event, other: Event) -> bool:
    if event.kind != other.kind:
        return event.kind > other.kind
    if event.kind == SCAN:
        return other.distance - event.distance >= 1
    return event.kind == HIT_ROBOT and event.at_fault and not other.at_fault
