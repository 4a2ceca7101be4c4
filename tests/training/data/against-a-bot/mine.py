from counterplay.tanks.bots import Robot

STRIDE = 100


class Mine(Robot):
    power = 2.0

    async def run(self):
        while True:
            await self.drive(STRIDE)

    async def on_scan(self):
        await self.shoot(self.power)
